/* Standard errors, for the parameters command and for fit --errors. */
#include "print.h"

#include <math.h>

mkv_status assess_parameters(job *run) {
    const mkv_data *data = &run->observations.data;
    mkv_fit_options options = fit_options_of(run);
    return run->system ? mkv_system_standard_errors(run->system, data, &options, run->given.level,
                                                    &run->parameters, &run->error)
                       : mkv_standard_errors(run->model, data, &options, run->given.level, &run->parameters,
                                             &run->error);
}

mkv_status find_errors(job *run) {
    mkv_status status = placed(run, assess_parameters(run));
    if (!status)
        mkv_parameters_warnings(&run->parameters, &WARNINGS);
    return status;
}

/* Enough to show a hundredth of the error. */
int digits_of_estimate(const mkv_parameter *item) {
    return (int)fmin(15, fmax(4, 3 + log10(fabs(item->value) / item->standard_error)));
}

void print_errors(job *run) {
    const char *percent = formatted(run, "%g%% from", 100 * run->given.level);
    grid table = grid_with_header(run, run->parameters.count,
                                  (const char *[]){"", "value", "standard error", percent, "to"}, 5);
    for (const mkv_parameter *item = run->parameters.items;
         item < run->parameters.items + run->parameters.count; item++) {
        bool is_estimated = item->standing == MKV_ESTIMATED;
        int digits = digits_of_estimate(item);
        grid_add(&table, item->name);
        grid_add(&table, formatted(run, "%.*g", digits, item->value));
        grid_add(&table, is_estimated ? formatted(run, "%.3g", item->standard_error)
                                      : mkv_standing_name(item->standing));
        grid_add(&table, is_estimated ? formatted(run, "%.*g", digits, item->lower) : "");
        grid_add(&table, is_estimated ? formatted(run, "%.*g", digits, item->upper) : "");
    }
    fputs("\nParameters\n", run->out);
    grid_print(&table);
}

void print_errors_as_json(job *run) {
    fputc('[', run->out);
    for (const mkv_parameter *item = run->parameters.items;
         item < run->parameters.items + run->parameters.count; item++) {
        char numbers[5][MKV_NUMBER_SIZE];
        fprintf(run->out,
                "%s\n  {\"name\": %s, \"value\": %s, \"standard_error\": %s, \"lower\": %s, \"upper\": %s, "
                "\"standing\": \"%s\", \"gradient\": %s}",
                item == run->parameters.items ? "" : ",", json_text(run, item->name),
                json_number(item->value, numbers[0]), json_number(item->standard_error, numbers[1]),
                json_number(item->lower, numbers[2]), json_number(item->upper, numbers[3]),
                mkv_standing_name(item->standing), json_number(item->gradient, numbers[4]));
    }
    fputs("\n]", run->out);
}

static void write_csv(job *run) {
    fputs("name,value,standard_error,lower,upper,standing,gradient\n", run->out);
    for (const mkv_parameter *item = run->parameters.items;
         item < run->parameters.items + run->parameters.count; item++) {
        const double numbers[] = {item->value, item->standard_error, item->lower, item->upper};
        mkv_csv_write_cell(item->name, run->out);
        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
            csv_text(run, isnan(numbers[i]) ? "" : mkv_format_number(numbers[i], (char[MKV_NUMBER_SIZE]){}));
        csv_text(run, mkv_standing_name(item->standing));
        csv_number(run, item->gradient);
        fputc('\n', run->out);
    }
}

mkv_status run_parameters(job *run) {
    mkv_status status = find_errors(run);
    if (status)
        return status;
    if (!run->given.json) {
        write_csv(run);
        return MKV_OK;
    }
    fprintf(run->out, "{\"log_likelihood\": %s, \"estimates\": ",
            json_number(run->parameters.log_likelihood, (char[MKV_NUMBER_SIZE]){}));
    print_errors_as_json(run);
    fputs("}\n", run->out);
    return MKV_OK;
}
