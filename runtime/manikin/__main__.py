from manikin.cli.main import main

main()
