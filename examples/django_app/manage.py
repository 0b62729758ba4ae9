"""A chatbot that has a sample of its answers checked in the bulk lane, and keeps the flagged ones.

    pip install django mistralai
    python manage.py migrate --run-syncdb
    python manage.py runserver 8002      # POST /chat with {"text": "..."}
    python manage.py save_flagged        # beside it, for as long as the site runs

It needs MISTRAL_API_KEY for its own answers, and `pas2 up` or PAS2_REDIS_URL for the checks.
It checks one answer in ten. To try it out, set CHECKED_SHARE=1, which checks them all.
"""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatbot.settings")
    execute_from_command_line()
