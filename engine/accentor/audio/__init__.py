"""From samples as they arrive to levelled phrases on a fixed grid."""
