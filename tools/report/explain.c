#include "tools/report/explain.h"

bool explain(const struct explain_request *request, FILE *out, struct error *err)
{
	(void)request, (void)out;
	return error_set(err, "explain is not available");
}
