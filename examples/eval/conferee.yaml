# The demo models are scripts: they need no key, and fail every task. Put two real models in their place.
routes:
  trial:
    executor: demo/executor
    advisors:
      - model: demo/advisor
