"""The registry of providers. A new one is a line here, and a file in providers/adapters/."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Preset:
    #: The adapter as `MODULE.CLASS` in `pas2_core.providers.adapters`, imported on first use.
    adapter: str
    #: The provider's usual address.
    url: str | None = None
    #: The variables that may hold the provider's key, in order of precedence.
    keys: tuple[str, ...] = ()
    #: The variables that give the provider's own SDK another address.
    urls: tuple[str, ...] = ()
    #: The provider's id in `genai-prices`.
    prices: str | None = None
    #: Whether the provider runs on the user's own machines, with no key and at no cost.
    free: bool = False


PRESETS = {
    "mistral": Preset(
        "mistral.Mistral",
        "https://api.mistral.ai/v1",
        keys=("HF_MISTRAL_API_KEY", "MISTRAL_API_KEY"),
        prices="mistral",
    ),
    "openai": Preset(
        "openai.OpenAI",
        "https://api.openai.com/v1",
        keys=("HF_OPENAI_API_KEY", "OPENAI_API_KEY"),
        urls=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        prices="openai",
    ),
    "anthropic": Preset(
        "anthropic.Anthropic",
        "https://api.anthropic.com/v1",
        keys=("ANTHROPIC_API_KEY",),
        urls=("ANTHROPIC_BASE_URL",),
        prices="anthropic",
    ),
    "gemini": Preset(
        "gemini.Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        urls=("GOOGLE_GEMINI_BASE_URL",),
        prices="google",
    ),
    "azure": Preset(
        "azure.Azure",
        keys=("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"),
        urls=("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
        prices="azure",
    ),
    "groq": Preset(
        "groq.Groq",
        "https://api.groq.com/openai/v1",
        keys=("GROQ_API_KEY",),
        urls=("GROQ_BASE_URL",),
        prices="groq",
    ),
    "openrouter": Preset(
        "openrouter.OpenRouter",
        "https://openrouter.ai/api/v1",
        keys=("OPENROUTER_API_KEY",),
        urls=("OPENROUTER_BASE_URL",),
        prices="openrouter",
    ),
    "ollama": Preset(
        "ollama.Ollama",
        "http://127.0.0.1:11434/v1",
        keys=("OLLAMA_API_KEY",),
        urls=("OLLAMA_HOST",),
        free=True,
    ),
    "local": Preset("local.Local", free=True),
    "app": Preset("application.Application"),
    "python": Preset("function.Function"),
}

#: The preset of a named endpoint whose name is not in `PRESETS`.
NAMED_ENDPOINT = Preset("compatible.Compatible")
