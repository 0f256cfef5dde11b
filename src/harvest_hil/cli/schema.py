"""harvest-hil schema"""

import click


@click.command()
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from harvest_hil.harness.schema import schema_text

    click.echo(schema_text(), nl=False)
