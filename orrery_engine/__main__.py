from orrery_engine.cli.main import main

main()
