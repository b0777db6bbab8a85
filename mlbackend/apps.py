from django.apps import AppConfig


class MlBackendConfig(AppConfig):
    name = "mlbackend"
