"""`python -m cvreport`."""

from cvreport.cli import main

if __name__ == "__main__":
    main()
