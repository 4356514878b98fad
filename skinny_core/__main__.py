from skinny_core.cli.main import run

run()
