name: coupled
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - altair>=6
  - charset-normalizer>=3.4
  - cloudpickle>=3
  - fastexcel>=0.14
  - joblib>=1.4
  - jupyterlab>=4.4
  - markdown-it-py>=3
  - numpy>=2
  - pandas>=2.2
  - panel>=1.9
  - panel-material-ui>=0.14
  - papermill>=2.6
  - pillow>=10
  - platformdirs>=4
  - polars>=1.44
  - pooch>=1.8
  - scikit-learn>=1.7
  - scipy>=1.14
  - vl-convert-python>=1.8
  - pip
  - pip:
      - --editable .[test]
