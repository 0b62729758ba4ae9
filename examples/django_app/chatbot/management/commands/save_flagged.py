from typing import Any

from django.core.management.base import BaseCommand, CommandParser

import pas2

from ...models import Exchange, Flag


class Command(BaseCommand):
    help = "Save the flagged answers from PAS2's feed. Several of these share the work."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--timeout", type=float, help="End after this many quiet seconds")

    def handle(self, *_: Any, **options: Any) -> None:
        for result in pas2.Client().results(group="chatbot", timeout=options["timeout"]):
            if result.verdict != "hallucination":
                continue
            # The feed also has the checks of other programs on this Redis.
            exchange = Exchange.objects.filter(pk=(result.metadata or {}).get("exchange")).first()
            if exchange:
                # After a crash a result may come twice, so saving it twice must do no harm.
                Flag.objects.update_or_create(
                    exchange=exchange,
                    defaults={"score": result.hallucination_score, "summary": result.summary},
                )
                self.stdout.write(f"Flagged exchange {exchange.pk}")
