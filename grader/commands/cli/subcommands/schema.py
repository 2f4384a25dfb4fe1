import click

from grader.authoring.schema import schema_text


@click.command()
def schema() -> None:
    """Print the JSON Schema of a scheme, for completion in an editor."""
    click.echo(schema_text(), nl=False)
