"""Accounts on Gemini CLI."""

from orrery_engine.core.context import Context
from orrery_engine.hosts.account import Housing
from orrery_engine.hosts.gemini import Gemini
from orrery_engine.hosts.gemini.adapter import GeminiAdapter


class GeminiHousing(Housing):
    host, adapter = Gemini(), GeminiAdapter
    login = ()  # It has no command for this, and asks when it starts.
    login_files = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
    login_settings = (("security", "auth"),)
    rival_variables = (
        *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN"),
        *("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"),
    )
    account_variables = {"GEMINI_FORCE_FILE_STORAGE": "true"}  # Its keychain entry has one name for every folder.
    shared = (
        *("GEMINI.md", "trustedFolders.json", "acknowledgments", "extensions"),
        *("skills/*", "commands/*", "policies/*"),
    )
    settings_name = "settings.json"

    def caveat(self, context: Context) -> str | None:
        return (
            "Gemini CLI can find a login outside its folder, where all accounts share it: in the keychain, in gcloud or"
            " in a .env file above the project. Orrery asks it to keep out of the keychain; check with /about."
        )
