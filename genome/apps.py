from django.apps import AppConfig


class GenomeConfig(AppConfig):
    name = "genome"

    def ready(self) -> None:
        from accounts.model_references import references_requested
        from genome.model_references import find_phenotype_references

        references_requested.connect(find_phenotype_references)
