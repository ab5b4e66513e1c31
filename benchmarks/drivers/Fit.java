import java.io.StringReader;
import java.lang.reflect.Constructor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weka.attributeSelection.ASEvaluation;
import weka.attributeSelection.CfsSubsetEval;
import weka.attributeSelection.SubsetEvaluator;
import weka.attributeSelection.WrapperSubsetEval;
import weka.classifiers.bayes.NaiveBayes;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;

/** Usage: Fit WORK FILE ROWS COLUMNS FORM, with Weka 3.6 or 3.9. See ../rivals.py for what a driver prints. */
public final class Fit {
    private static final int PICKS = 50;

    /** The first rows and columns of the file's table, and its class. */
    static Instances table(DoubleBuffer cells, int fileRows, int rows, int columns, boolean numeric) throws Exception {
        int[] starts = IntStream.rangeClosed(0, columns).map(j -> j * fileRows).toArray();
        starts[columns] = cells.limit() - fileRows;
        StringBuilder header = new StringBuilder("@relation workload\n");
        for (int j = 0; j <= columns; j++) {
            int most = IntStream.range(starts[j], starts[j] + fileRows).map(i -> (int) cells.get(i)).max().orElse(0);
            String type = numeric && j < columns ? "numeric"
                : IntStream.rangeClosed(0, most).mapToObj(String::valueOf).collect(Collectors.joining(",", "{", "}"));
            header.append("@attribute x" + j + " " + type + "\n");
        }
        Instances data = new Instances(new StringReader(header + "@data\n"));
        data.setClassIndex(columns);
        Class<?> dense = Instance.class.isInterface() ? Class.forName("weka.core.DenseInstance") : Instance.class;
        Constructor<?> row = dense.getConstructor(double.class, double[].class);
        for (int i = 0; i < rows; i++) {
            double[] values = new double[columns + 1];
            for (int j = 0; j <= columns; j++) values[j] = cells.get(starts[j] + i);
            data.add((Instance) row.newInstance(1.0, values));
        }
        return data;
    }

    /** Forward selection, which GreedyStepwise cannot stop at a given size: the picks, then their scores. */
    static double[] forward(ASEvaluation evaluator, Instances data) throws Exception {
        evaluator.buildEvaluator(data);
        int picks = Math.min(PICKS, data.classIndex());
        double[] answer = new double[2 * picks];
        BitSet subset = new BitSet();
        for (int step = 0; step < picks; step++) {
            answer[picks + step] = Double.NEGATIVE_INFINITY;
            for (int j = subset.nextClearBit(0); j < data.classIndex(); j = subset.nextClearBit(j + 1)) {
                subset.set(j);
                double score = ((SubsetEvaluator) evaluator).evaluateSubset(subset);
                subset.clear(j);
                if (score > answer[picks + step]) {
                    answer[step] = j;
                    answer[picks + step] = score;
                }
            }
            subset.set((int) answer[step]);
        }
        return answer;
    }

    static double[] fit(String work, Instances data) throws Exception {
        switch (work) {
            case "mdl":
                Discretize filter = new Discretize();
                filter.setInputFormat(data);
                Filter.useFilter(data, filter);
                return IntStream.range(0, data.classIndex()).mapToObj(filter::getCutPoints)
                    .filter(cuts -> cuts != null).flatMapToDouble(Arrays::stream).toArray();
            case "cfs":
                return forward(new CfsSubsetEval(), data);
            case "consistency": // 3.9 does not have the class
                return forward(ASEvaluation.forName("weka.attributeSelection.ConsistencySubsetEval", null), data);
            case "c45":
            case "c45-numeric":
                J48 tree = new J48();
                tree.buildClassifier(data);
                return new double[] {tree.measureTreeSize(), tree.measureNumLeaves()};
            case "wrapper-nb":
            case "wrapper-c45":
                WrapperSubsetEval wrapper = new WrapperSubsetEval();
                wrapper.setClassifier(work.equals("wrapper-nb") ? new NaiveBayes() : new J48());
                wrapper.setFolds(5);
                wrapper.setThreshold(-1); // one run for each subset, as ours
                double[] ranked = forward(wrapper, data);
                double best = Arrays.stream(ranked, ranked.length / 2, ranked.length).max().orElseThrow();
                return new double[] {best <= 0 ? 1 + best : best}; // 3.6 scores by minus the error
            default:
                throw new IllegalArgumentException("unknown work " + work);
        }
    }

    public static void main(String[] args) throws Exception {
        int rows = Integer.parseInt(args[2]), columns = Integer.parseInt(args[3]);
        boolean numeric = args[4].equals("numeric");
        DoubleBuffer cells =
            ByteBuffer.wrap(Files.readAllBytes(Path.of(args[1]))).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        Instances corner = table(cells, rows, Math.min(rows, 300), Math.min(columns, 10), numeric);
        for (long end = System.nanoTime() + 500_000_000L; System.nanoTime() < end;) fit(args[0], corner);
        Instances data = table(cells, rows, rows, columns, numeric);
        cells = null;
        System.gc();
        System.out.println("ready");
        for (boolean first = true; !System.out.checkError(); first = false) {
            long start = System.nanoTime();
            double[] answer = fit(args[0], data);
            StringBuilder line = new StringBuilder("seconds " + (System.nanoTime() - start) / 1e9);
            if (first) for (double value : answer) line.append(' ').append(value);
            System.out.println(line);
        }
    }
}
