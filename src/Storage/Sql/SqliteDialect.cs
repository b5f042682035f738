using System.Data.Common;
using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Storage.Sql;

/// <summary>SQLite through Microsoft.Data.Sqlite, where a column's declared type only gives it an affinity.</summary>
internal sealed partial class SqliteDialect(DbProviderFactory provider) : SqlDialect(provider)
{
    private const int DigitsOfADouble = 15;

    private enum Affinity
    {
        Integer,
        Text,
        Blob,
        Real,
        Numeric,
    }

    /// <summary>Here it limits only the wait for another connection's lock.</summary>
    public override int CommandTimeoutSeconds => 120;

    protected override bool IsEmbedded => true;

    public override string WithoutCredentials(string connectionString) =>
        ConnectionStrings.Only(connectionString, key => key != "PASSWORD");

    public override string Quote(string name) => QuoteAsStandard(name);

    public override string QuoteTable(string name, string? sibling = null) => Quote(sibling ?? name);

    // Decimals and dates are text here, in spellings that do not sort or match as their values do.
    public override object? Comparand(SqlColumn column, object value) =>
        (AffinityOf(column.TypeName), value) switch
        {
            (Affinity.Integer, sbyte or byte or short or ushort or int or uint or long) => Convert.ToInt64(value, null),
            (Affinity.Text, string text) when IsStorable(text) => text,
            (Affinity.Real, double and not double.NaN) => value,
            _ => null,
        };

    // Numbers sort before all text, and blobs after it. Unlike typeof(), a comparison can use the column's index.
    public override string? OtherKinds(SqlColumn column) =>
        AffinityOf(column.TypeName) == Affinity.Text ? $"{Quote(column.Name)} < '' OR {Quote(column.Name)} >= x''" : Texts(column);

    public override string? Texts(SqlColumn column) => $"{Quote(column.Name)} >= ''";

    // The provider leaves the digits out of a type's name.
    public override SqlColumn[]? TargetColumns(SqlDatabase database, string table) =>
        base.TargetColumns(database, table)
            ?.Select(column =>
                database.Values("SELECT type FROM pragma_table_info(@p0) WHERE name = @p1", [table, column.Name]) is [string declared]
                    ? column with
                    {
                        TypeName = declared,
                    }
                    : column
            )
            .ToArray();

    /// <summary>A type that would turn text into a double gives way to TEXT, unless a double has all the digits that it declares.</summary>
    public override string TypeName(SqlField field)
    {
        string declared = base.TypeName(field);
        bool wouldRound =
            AffinityOf(declared) == Affinity.Numeric
            && (
                field.Stored == typeof(string)
                || (field.Stored == typeof(decimal) && DigitsOf(declared).Precision is not <= DigitsOfADouble)
            );
        return wouldRound ? "TEXT" + declared[SqlField.WithoutConstraints(declared).Length..] : declared;
    }

    public override Func<object, object>? ConverterFor(SqlField field)
    {
        string declared = field.Target?.TypeName ?? TypeName(field);
        if (field.Stored != typeof(decimal) || AffinityOf(declared) is not (Affinity.Numeric or Affinity.Integer))
        {
            return null;
        }

        int scale = Math.Min(DigitsOf(declared).Scale ?? int.MaxValue, 28);
        return value =>
        {
            if (value is decimal number && (number.Scale > 0 || Math.Abs(number) > long.MaxValue))
            {
                RequireDouble(number, scale, field, declared);
            }

            return value;
        };
    }

    // The staging table is in another file, and with these types it changes no value.
    public override void CreateStaging(SqlDatabase database, string staging, SqlField[] fields, bool targetExists) =>
        database.Execute($"CREATE TABLE {staging} {Declared(fields, field => TypeName(field.Stored))}");

    public override string TypeName(Type type) =>
        Type.GetTypeCode(type) switch
        {
            TypeCode.Boolean or TypeCode.Int16 or TypeCode.Int32 or TypeCode.Int64 => "INTEGER",
            TypeCode.Single or TypeCode.Double => "REAL",
            _ => type == typeof(byte[]) ? "BLOB" : "TEXT",
        };

    // A reader locks the whole file against writers, and a job often reads the database that it writes to.
    public override string? StagingFile(DbConnection connection, string stagingName) =>
        Path.IsPathRooted(connection.DataSource) ? $"{connection.DataSource}-{stagingName}" : null;

    protected override object ToParameter(object value) =>
        value switch
        {
            decimal number => number.ToString(CultureInfo.InvariantCulture),
            DateTime time => time.ToString("yyyy-MM-dd HH:mm:ss.FFFFFFFK", CultureInfo.InvariantCulture),
            TimeSpan span => span.ToString("c", CultureInfo.InvariantCulture),
            _ => value,
        };

    private static Affinity AffinityOf(string type)
    {
        return Has("INT") ? Affinity.Integer
            : Has("CHAR", "CLOB", "TEXT") ? Affinity.Text
            : Has("BLOB") || type.Length == 0 ? Affinity.Blob
            : Has("REAL", "FLOA", "DOUB") ? Affinity.Real
            : Affinity.Numeric;

        bool Has(params string[] words) => words.Any(word => type.Contains(word, StringComparison.OrdinalIgnoreCase));
    }

    private static (int? Precision, int? Scale) DigitsOf(string type)
    {
        GroupCollection digits = Digits().Match(type).Groups;
        return (Number(digits[1]), Number(digits[2]));

        static int? Number(Group found) => found.Success ? int.Parse(found.ValueSpan, CultureInfo.InvariantCulture) : null;
    }

    private static void RequireDouble(decimal number, int scale, SqlField field, string declared)
    {
        decimal declaredDigits = Math.Round(number, scale);
        if (Math.Abs(number) > 1e28m || (decimal)(double)declaredDigits != declaredDigits)
        {
            throw new DryadException(
                FormattableString.Invariant($"Cannot write {number} in {field.Member}: SQLite keeps only {DigitsOfADouble} digits in the ")
                    + $"{declared} column '{field.Column}'. Round the value, or write to a table whose column is TEXT."
            );
        }
    }

    [GeneratedRegex(@"\(\s*([0-9]{1,6})\s*(?:,\s*([0-9]{1,6})\s*)?\)")]
    private static partial Regex Digits();
}
