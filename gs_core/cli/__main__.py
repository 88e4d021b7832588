from gs_core.cli import main

main()
