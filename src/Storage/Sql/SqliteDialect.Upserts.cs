using System.Globalization;
using System.Reflection;
using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Sql;

/// <summary>
/// SQLite holds decimals and times as text, in which 10 comes before 9, and 1.5 is not 1.50. An upsert compares them through functions of
/// ours, which parse the text as reading does. It needs no lock, since a transaction here has the whole file to itself.
/// </summary>
internal sealed partial class SqliteDialect
{
    private static readonly Int128 AboveEveryDecimal = (Int128)decimal.MaxValue + 1;

    private static readonly Dictionary<Type, Func<Func<string?, object?>>> Ranks = new()
    {
        [typeof(decimal)] = () =>
            Parsed(
                (decimal number) =>
                    string.Create(
                        CultureInfo.InvariantCulture,
                        $"{(Int128)decimal.Floor(number) + AboveEveryDecimal:D30} {number - decimal.Floor(number):F28}"
                    )
            ),
        [typeof(DateTime)] = () => Parsed((DateTime time) => time.Ticks),
        [typeof(DateTimeOffset)] = () => Parsed((DateTimeOffset time) => time.UtcTicks),
        [typeof(TimeSpan)] = () => Parsed((TimeSpan span) => span.Ticks),
    };

    public override bool CanUpsert => true;

    public override bool KeepsOrder(SqlField field) => field.Member.Type == typeof(string) || field.Stored != typeof(string);

    public override string Comparable(SqlField field, string column) =>
        Ranks.ContainsKey(field.Stored) ? $"{FunctionFor(field.Stored)}({column})"
        : field.IsVersion && Types.IsNumber(field.Stored) ? $"CAST({column} AS NUMERIC)"
        : column;

    // The provider writes a Guid in upper case, and most other tools in lower case.
    public override string KeysMatch(SqlField key, string row, string element) =>
        key.Stored == typeof(Guid) ? $"{row} IN ({element}, lower({element}))" : base.KeysMatch(key, row, element);

    public override void BeginUpsert(SqlDatabase database, SqlField[] fields)
    {
        MethodInfo create = database
            .Connection.GetType()
            .GetMethods()
            .Single(method =>
                method.Name == "CreateFunction"
                && method.GetParameters() is [_, { ParameterType: var function }, _]
                && function.GenericTypeArguments is [{ IsGenericParameter: true }, _]
            )
            .MakeGenericMethod(typeof(string), typeof(object));
        foreach (Type type in fields.Select(field => field.Stored).Distinct().Where(Ranks.ContainsKey))
        {
            create.Invoke(database.Connection, BindingFlags.DoNotWrapExceptions, null, [FunctionFor(type), Ranks[type](), true], null);
        }
    }

    // The staging table is in another file. A column of a compound query has the collation of the first.
    public override string WithTheTablesCollations(SqlDatabase database, string staged, SqlField[] fields)
    {
        IEnumerable<string> columns = SqlStaging
            .Counters(fields)
            .Select(counter => $"NULL AS {counter}")
            .Concat(
                fields.Select((field, i) => $"{(field.IsKey && field.Stored == typeof(string) ? Quote(field.Column) : "NULL")} AS c{i}")
            );
        return $"(SELECT {string.Join(", ", columns)} FROM {database.Table} WHERE 0 UNION ALL SELECT * FROM {staged})";
    }

    public override void CreateChanges(SqlDatabase database, string changes, string query, SqlField[] fields)
    {
        base.CreateChanges(database, changes, query, fields);
        IEnumerable<string> keys = fields.Index().Where(each => each.Item.IsKey).Select(key => Comparable(key.Item, $"c{key.Index}"));
        database.Execute($"CREATE INDEX temp.dryad_keys ON {changes} ({string.Join(", ", keys)})");
        database.Execute($"CREATE INDEX temp.dryad_places ON {changes} (place)");
    }

    private static string FunctionFor(Type type) => $"dryad_{type.Name}";

    private static Func<string?, object?> Parsed<T>(Func<T, object> rank)
    {
        ValueParser<T> parser = ValueParser.For<T>(null);
        return text =>
            text is null ? null
            : parser.TryParse(Encoding.UTF8.GetBytes(text), out T value) ? rank(value)
            : throw new FormatException($"A key or version is {ColumnNames.Quote(text)}, which is no {Types.Name(typeof(T))}");
    }
}
