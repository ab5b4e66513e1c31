# Each study of params.yaml goes through fetch, discretize, select, cross_validate and render.
# `check` and `fetch` always run. They fingerprint the parameters, data and code, and the other stages depend on those
# fingerprints: a data file is never a dependency, since `dvc exp run` would commit it.
stages:
  check:
    desc: Stop at any mistake in params.yaml, before any study starts
    cmd: featsift check
    always_changed: true
    outs:
      - data/work/code.json: {cache: false}

  fetch:
    foreach: ${studies}
    do:
      desc: Download the data, and fingerprint all that the study depends on
      cmd: featsift fetch ${key}
      always_changed: true
      params:
        - studies.${key}
      deps:
        - data/work/code.json
      outs:
        - data/work/${key}/inputs.json: {cache: false}
        - data/work/${key}/looks.json: {cache: false}

  discretize:
    foreach: ${studies}
    do:
      desc: Learn cut points on each training fold
      cmd: featsift discretize ${key}
      deps:
        - data/work/${key}/inputs.json
      outs:
        - data/work/${key}/folds.pickle: {cache: false}

  select:
    foreach: ${studies}
    do:
      desc: Rank the features on each training fold
      cmd: featsift select ${key}
      deps:
        - data/work/${key}/inputs.json
        - data/work/${key}/folds.pickle
      outs:
        - data/work/${key}/rankings.pickle: {cache: false}

  cross_validate:
    foreach: ${studies}
    do:
      desc: Choose sizes, fit the learners, and score them on each test fold
      cmd: featsift cross_validate ${key}
      deps:
        - data/work/${key}/inputs.json
        - data/work/${key}/folds.pickle
        - data/work/${key}/rankings.pickle
      outs:
        - data/results/${key}: {cache: false}
      metrics:
        - data/metrics/${key}.json: {cache: false}
      plots:
        - data/metrics/${key}.csv: {cache: false, template: curves, x: n_features, y: mean}

  render:
    foreach: ${studies}
    do:
      desc: Execute the study's notebook on its results
      cmd: featsift render ${key}
      deps:
        - data/work/${key}/looks.json
        - data/results/${key}
      outs:
        - notebooks/rendered/${key}.ipynb: {cache: false}
        - data/work/.rendered/${key}: {cache: false}

  index:
    desc: Gather the papers' claims and our verdicts
    cmd: featsift render index
    deps:
      - data/work/code.json
      - data/work/.rendered
      - notebooks/index.ipynb
    outs:
      - notebooks/rendered/index.ipynb: {cache: false}

  tour:
    desc: Show the Python interface
    cmd: featsift render tour
    deps:
      - data/work/code.json
      - notebooks/tour.ipynb
    outs:
      - notebooks/rendered/tour.ipynb: {cache: false}

  error_rates:
    desc: Show the promised against the real share of false picks
    cmd: featsift render error_rates
    deps:
      - data/work/code.json
      - notebooks/error_rates.ipynb
    outs:
      - notebooks/rendered/error_rates.ipynb: {cache: false}
