//! What stands around a controller before it starts: a VPC, a node and pods, made through the ports.
