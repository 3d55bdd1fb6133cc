/* Each line follows "-Xlog:", and is applied or refused with a message. No file is opened. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "report/xlog.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *rest = text, *argument;
    struct tn_xlog *logs = NULL;
    while (rest && asprintf(&argument, "-Xlog:%s", strsep(&rest, "\n")) >= 0) {
        tn_error error = {0};
        if (!tn_xlog_apply(&logs, argument, &error))
            TN_CHECK(error.status == TN_ERROR_FLAGS && error.message[0]);
        free(argument);
    }
    for (const struct tn_xlog *log = logs; log; log = log->next)
        TN_CHECK((log->output.settings.destination == TN_TO_FILE) == (log->name[0] != '\0'));
    tn_xlog_free(logs);
    free(text);
    return 0;
}
