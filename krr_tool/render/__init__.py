"""From a result to the workbook, the figures and the Word report. No result is computed here."""
