"""What training a head needs: examples, their features, the loss and calibration."""
