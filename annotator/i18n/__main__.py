"""Brings the catalogues up to date with the code, and compiles them: python -m annotator.i18n"""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
django.setup()

from annotator.i18n import catalogues  # noqa: E402

for path, catalogue in catalogues.updated():
    catalogue.save(str(path))
    catalogue.save_as_mofile(str(path.with_suffix(".mo")))
    print(f"{path}: {len(catalogue.untranslated_entries())} of {len(catalogue)} phrases to translate")
