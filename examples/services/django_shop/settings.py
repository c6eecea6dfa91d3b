import os
import secrets

from psycopg.conninfo import conninfo_to_dict

# The shop's tables and perdure's are in one database, so one transaction can cover both.
PERDURE_DATABASE_URL = os.environ["PERDURE_DATABASE_URL"]
PERDURE_SCHEMA = os.environ.get("PERDURE_SCHEMA", "perdure")

_options = conninfo_to_dict(PERDURE_DATABASE_URL)
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _options.pop("dbname"),
        "OPTIONS": _options,
    }
}
INSTALLED_APPS = ["django_shop"]
ROOT_URLCONF = "django_shop.views"
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
SECRET_KEY = secrets.token_hex()  # nothing here is signed
