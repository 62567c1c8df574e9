/* Integrates 4 / (1 + x*x) from 0 to 1. Each rank takes a share, and all learn the sum. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    const int steps = 1000000;
    int rank, size;
    double share = 0, pi;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = rank; step < steps; step += size) {
        double x = (step + 0.5) / steps;
        share += 4 / (1 + x * x) / steps;
    }
    MPI_Allreduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d: pi is %.10f\n", rank, size, pi);
    MPI_Finalize();
    return 0;
}
