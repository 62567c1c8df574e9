/* Rank 2 misbehaves as argv[1] says, while the others wait for it. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *how = atoi(getenv("PMI_RANK")) == 2 ? argv[1] : "";
    int rank;

    if (!strcmp(how, "stay-away")) return 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d is here\n", rank);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(how, "show-memory") && !system("cat /proc/$PPID/maps")) raise(SIGKILL);
    if (!strcmp(how, "abort")) MPI_Abort(MPI_COMM_WORLD, 5);
    if (!strcmp(how, "die")) raise(SIGKILL);
    if (!strcmp(how, "fail")) exit(6);
    if (!strcmp(how, "forget")) exit(0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return strcmp(how, "fail-after") ? 0 : 7;
}
