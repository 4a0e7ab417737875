from pumice.cli.main import main

raise SystemExit(main())
