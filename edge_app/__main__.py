from edge_app.cli.app import main

main()
