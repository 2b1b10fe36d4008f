"""The Django app: pages, API and jobs call services, which use the models and `mlcore`."""
