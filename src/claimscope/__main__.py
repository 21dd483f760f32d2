from claimscope.cli.main import main

main()
