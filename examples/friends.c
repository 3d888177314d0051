/* Makes a small graph in memory and asks it a question.
 *
 *     cc friends.c $(pkg-config --cflags --libs gravel) -o friends */
#include <gravel.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void check(gravel_error *error) {
    if (error) {
        fprintf(stderr, "%s: %s\n", error->kind, error->message);
        gravel_error_free(error);
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    gravel_database *database;
    gravel_connection *connection;
    check(gravel_database_open(NULL, NULL, &database));
    check(gravel_connection_open(database, &connection));
    check(gravel_execute(connection,
                         "CREATE (ada:Person {name: 'Ada'}),"
                         "       (ada)-[:KNOWS {since: 2019}]->(:Person {name: 'Bo'}),"
                         "       (ada)-[:KNOWS {since: 2023}]->(:Person {name: 'Cy'})",
                         NULL, NULL));

    gravel_parameter name = {.name = "name", .value = gravel_string("Ada", strlen("Ada"))};
    gravel_execute_options options = {.parameters = &name, .parameter_count = 1};
    gravel_result *result;
    check(gravel_execute(connection,
                         "MATCH (:Person {name: $name})-[k:KNOWS]->(friend) "
                         "RETURN friend.name, k.since ORDER BY k.since",
                         &options, &result));

    gravel_value row[2];
    for (uint64_t i = 0; gravel_result_row(result, i, row); i++) {
        size_t length;
        const char *text = gravel_value_data(&row[0], &length);
        printf("%.*s since %" PRId64 "\n", (int)length, text, gravel_value_integer(&row[1]));
    }

    gravel_result_free(result);
    gravel_connection_free(connection);
    gravel_database_free(database);
    return EXIT_SUCCESS;
}
