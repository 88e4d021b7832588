/* Stands in for py, powershell and uv, according to its file name, and notes each call. It fetches nothing. */
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int argc, char **argv) {
    char self[MAX_PATH], target[MAX_PATH], command[4096];
    FILE *calls = fopen(getenv("CALLS"), "a");
    fprintf(calls, "%s\n", GetCommandLineA());
    fclose(calls);
    GetModuleFileNameA(NULL, self, MAX_PATH);

    if (strstr(self, "\\powershell.exe")) {
        snprintf(command, sizeof command, "mkdir \"%s\"", getenv("UV_UNMANAGED_INSTALL"));
        system(command);
        snprintf(target, sizeof target, "%s\\uv.exe", getenv("UV_UNMANAGED_INSTALL"));
        return !CopyFileA(self, target, FALSE);
    }
    if (strstr(self, "\\uv.exe")) {
        /* uv python install VERSION --install-dir FOLDER */
        snprintf(target, sizeof target, "%s\\%s", argv[5], argv[3]);
        return !MoveFileA(getenv("OFFERED_PYTHON"), target);
    }
    /* py, with one version installed. */
    if (!getenv("PY_VERSION") || strcmp(argv[1], getenv("PY_VERSION")))
        return 103;
    snprintf(command, sizeof command, "C:\\Python\\python.exe %s", strstr(GetCommandLineA(), argv[1]) + strlen(argv[1]));
    return system(command);
}
