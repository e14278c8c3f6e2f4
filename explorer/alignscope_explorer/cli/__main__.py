from alignscope_explorer.cli import main

main()
