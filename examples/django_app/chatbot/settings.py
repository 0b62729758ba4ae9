import os
import secrets

SECRET_KEY = secrets.token_hex()  # Nothing here is signed.
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
ROOT_URLCONF = "chatbot.views"
INSTALLED_APPS = ["chatbot"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "chatbot.sqlite3"}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

#: The share of answers that is checked.
CHECKED_SHARE = float(os.getenv("CHECKED_SHARE", "0.1"))
