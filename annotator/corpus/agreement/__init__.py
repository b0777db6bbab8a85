"""Agreement between annotators. `report` is the way in; docs/agreement.md defines each measure."""
