# Every key is described in docs/params.md. To study your own data, add this under `studies` and run `dvc repro`:
#
#   loans:
#     datasets:
#       loans: {path: data/loans.csv, target: defaulted}

format: 1

execution:  # where cells run; no result depends on it
  workers: null  # processes; null is one per core
  dask: null  # the address of a Dask scheduler

studies:
  hall_holmes:
    notebook: hall_holmes.ipynb
    as_published: true  # the paper's exact rules, and not the selectors' defaults
    datasets:
      anneal: {}
      breast-cancer: {}
      colic: {}
      credit-g: {}
      diabetes: {}
      glass2: {}
      heart-c: {}
      heart-statlog: {}
      ionosphere: {}
      labor: {}
      lymph: {}
      segment: {}
      soybean: {}
      vote: {}
      zoo: {}
    set_aside: false
    selectors:
      none: null
      IG: {class: InfoGain}
      RLF: {class: ReliefF, n_neighbors: 10, n_probes: 250}
      CNS: {class: Consistency}
      PC: {class: PrincipalComponents, variance: 0.95}
      PC-old: {class: PrincipalComponents, variance: 0.95, projection: unit_range}
      CFS: {class: CFS}
      WRP: {class: Wrapper, cv: 5}
    learners:
      NB: {class: NaiveBayes}
      C4.5: {class: C45}
    split: {folds: 10, repeats: 10}
    sizes: cv
    cv: 10
    metrics: [accuracy]
    seed: 0

  hall_holmes_large:
    notebook: hall_holmes_large.ipynb
    as_published: true
    datasets:
      arrhythmia: {}
      anonymous: {}
      internet-ads: {}
    set_aside: false
    selectors:
      none: null
      IG: {class: InfoGain}
      RLF: {class: ReliefF, n_neighbors: 10, n_probes: 250}
      CNS: {class: Consistency}
      PC: {class: PrincipalComponents, variance: 0.95}
      PC-old: {class: PrincipalComponents, variance: 0.95, projection: unit_range}
      CFS: {class: CFS}
      WRP: {class: Wrapper, cv: 5}
    learners:
      NB: {class: NaiveBayes}
      # The paper tried every size. Without cv_sizes we do too, and each cell of C4.5 on anonymous takes many minutes.
      C4.5: {class: C45, cv_sizes: [1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 150, 200, 300, 500, 700, 1000]}
    split: {test_share: 0.3333, repeats: 1}  # anonymous has a test file of its own
    sizes: cv
    cv: 10
    metrics: [accuracy]
    seed: 0
    slow:  # on 2 cores, internet-ads takes minutes and anonymous hours
      - {dataset: [anonymous, internet-ads], selector: WRP, learner: C4.5}
    run_slow: false

  koller_sahami:
    notebook: koller_sahami.ipynb
    as_published: true
    datasets:
      corral: {sizes: [1, 2, 3, 4, 5]}
      led24: {sizes: [3, 5, 7, 10, 14]}
      vote: {catalogue: vote48, sizes: [2, 4, 8, 16, 28]}
      dna: {sizes: [5, 10, 30, 80]}
      reuters1: {sizes: [10, 30, 100, 675]}
      reuters2: {sizes: [10, 30, 100, 646]}
    set_aside: false
    selectors:
      none: null
      backward-K0: {class: MarkovBlanket, direction: backward, blanket_size: 0}
      backward-K1: {class: MarkovBlanket, direction: backward, blanket_size: 1}
      backward-K2: {class: MarkovBlanket, direction: backward, blanket_size: 2}
      backward-K3: {class: MarkovBlanket, direction: backward, blanket_size: 3}
      backward-K4: {class: MarkovBlanket, direction: backward, blanket_size: 4}
      forward-K0: {class: MarkovBlanket, direction: forward, blanket_size: 0}
      forward-K1: {class: MarkovBlanket, direction: forward, blanket_size: 1}
      forward-K2: {class: MarkovBlanket, direction: forward, blanket_size: 2}
      forward-K3: {class: MarkovBlanket, direction: forward, blanket_size: 3}
      forward-K4: {class: MarkovBlanket, direction: forward, blanket_size: 4}
      WRP: {class: Wrapper, cv: 5, sizes: own}
    learners:
      NB: {class: NaiveBayes}
      C4.5: {class: C45}
    skip:
      - {dataset: [reuters1, reuters2], selector: [backward-K3, backward-K4, forward-K3, forward-K4]}
      - {selector: WRP, learner: C4.5}
    split: {repeats: 21}  # the paper's split, then 20 seeded ones of the same sizes
    metrics: [accuracy]
    seed: 0

  transductive_mrmr:
    notebook: transductive_mrmr.ipynb
    as_published: true
    datasets:
      planted: {}
      dna: {}
      colon: {}
      leukemia: {}
      lung: {}
      lymphoma: {}
      nci9: {}
      wheat1: {}
      wheat2: {}
      wheat3: {}
      wheat4: {}
      mice: {}
    set_aside: false
    selectors:
      none: null
      IG: {class: InfoGain, discretizer: bins}
      mRMR: {class: MRMR}
      TmRMR: {class: TransductiveMRMR}
    learners:  # each meets the data sets whose target it can predict
      NB: {class: NaiveBayes}
      ridge: {class: sklearn.linear_model.RidgeCV, alphas: [1, 10, 100, 1000, 10000, 100000]}
    split: {folds: 5, repeats: 2}
    labelled_shares: [0.1, 0.3, 0.5, 0.7, 0.9]
    sizes: [5, 10, 20, 50, 100]
    metrics: [accuracy, correlation, r2]
    seed: 0

  today:
    notebook: today.ipynb
    datasets:  # max_rows keeps the study within a few minutes
      spambase: {max_rows: 630}
      satimage: {max_rows: 630}
      coil2000: {max_rows: 1200}
      mfeat-factors: {max_rows: 450}
      movement_libras: {}
      churn: {max_rows: 630}
      tokyo1: {}
      analcatdata_authorship: {}
      dna: {max_rows: 630}
      arrhythmia: {}
      ionosphere: {}
      credit-g: {}
      internet-ads: {max_rows: 630}
      PCMAC: {max_rows: 630}
      GLIOMA: {}
      warpAR10P: {}
      arcene: {}
      colon: {}
      madelon: {max_rows: 900}
      gametes-2way-1000: {max_rows: 900}
      cpu-act: {max_rows: 630}
      pol: {max_rows: 630}
      triazines: {}
      bank32nh: {max_rows: 630}
      wheat1: {}
    set_aside: false
    selectors:
      IG: {class: InfoGain}
      RLF: {class: ReliefF, n_probes: 250}
      CNS: {class: Consistency}
      PC: {class: PrincipalComponents}
      CFS: {class: CFS}
      WRP: {class: Wrapper, estimator: {class: NaiveBayes}, cv: 3, scoring: information}
      KS: {class: MarkovBlanket, direction: forward}
      mRMR: {class: MRMR}
      forest: {class: ForestImportance}
      gain: {class: BoostedGain}
      lasso: {class: LassoPath}
      AutoSelect: {class: AutoSelect, sizes: [10]}
    learners:
      trees: trees
      linear: linear
    skip:  # naive Bayes needs classes
      - {selector: WRP, dataset: cpu-act}
      - {selector: WRP, dataset: pol}
      - {selector: WRP, dataset: triazines}
      - {selector: WRP, dataset: bank32nh}
      - {selector: WRP, dataset: wheat1}
    split: {folds: 3, repeats: 1}
    sizes: [10]
    metrics: [roc_auc, r2]
    seed: 0
