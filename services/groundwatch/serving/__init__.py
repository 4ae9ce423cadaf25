"""What the gRPC services share: their lifecycle, their errors and the handling of a sensor's stream."""
