from rulegen.cli import command

command()
