using System.Globalization;
using System.Text.RegularExpressions;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Sql;

/// <summary>A member on its way into a column.</summary>
/// <param name="Member">The member.</param>
/// <param name="Column">The column's name.</param>
/// <param name="Stored">The type that its values are sent as, one that every provider knows.</param>
internal sealed partial record SqlField(Member Member, string Column, Type Stored)
{
    private static readonly Type[] NativeObjects =
    [
        typeof(DateTimeOffset),
        typeof(DateOnly),
        typeof(TimeOnly),
        typeof(TimeSpan),
        typeof(Guid),
        typeof(byte[]),
    ];

    private readonly Func<object, string> _spell = ValueFormatter.Strings(Member.ValueType);

    /// <summary>Null if the table is yet to be made.</summary>
    public SqlColumn? Target { get; private init; }

    /// <summary>Whether it is one of the keys of an upsert.</summary>
    public bool IsKey { get; init; }

    /// <summary>Whether it is the NewerBy of an upsert.</summary>
    public bool IsVersion { get; init; }

    /// <summary>Called on the client. It throws <see cref="DryadPlanException"/> for a type that cannot be a row.</summary>
    public static void Validate(Type element)
    {
        Member[] members = RecordMap.Written(element, partitionBy: []);
        RecordMap.RequireScalars(element, members, "A SQL table");
        if (members.FirstOrDefault(member => member.ColumnType is { } type && !TypeName().IsMatch(type)) is { } odd)
        {
            throw new DryadPlanException(
                $"The TypeName '{odd.ColumnType}' of {odd} is not the name of a type, such as varchar(20) or decimal(15,2)."
            );
        }
    }

    /// <summary>The fields of some members of an element, for a table that has these columns, or for a new one.</summary>
    public static SqlField[] Of(Type element, Member[] members, SqlColumn[]? columns, SqlDatabase database)
    {
        if (columns is null)
        {
            SqlNames.RequireDistinct(Array.ConvertAll(members, member => member.Column), database);
            return Array.ConvertAll(members, member => new SqlField(member, member.Column, StoredType(member.ValueType, null)));
        }

        return
        [
            .. SqlNames
                .Bind(new RecordMap(element, null, members), columns, database)
                .Zip(
                    members,
                    (column, member) =>
                        column is null
                            ? throw new DryadException(
                                $"The table {database.Name} has no column for the member {member}. Add one, or mark the member [NotMapped]."
                            )
                            : new SqlField(member, column.Name, StoredType(member.ValueType, column)) { Target = column }
                ),
        ];
    }

    /// <summary>A TypeName without words such as PRIMARY KEY, which a staging table's repeated rows would break.</summary>
    public static string WithoutConstraints(string type) => Constraints().Replace(type, "");

    public string Definition(SqlDialect dialect) =>
        $"{dialect.Quote(Column)} {dialect.TypeName(this)}" + (Member.Type.IsValueType && !Member.IsNullable ? " NOT NULL" : "");

    public object ToStored(object? value) =>
        value is null ? DBNull.Value
        : Stored == typeof(string) ? _spell(value)
        : value.GetType() == Stored ? value
        : value is Half half ? (float)half
        : Convert.ChangeType(value, Stored, CultureInfo.InvariantCulture);

    private static Type StoredType(Type type, SqlColumn? column) =>
        Type.GetTypeCode(type) switch
        {
            _ when type.IsEnum => column is not null && Types.IsInteger(column.Type) ? typeof(long) : typeof(string),
            TypeCode.SByte or TypeCode.Byte => typeof(short),
            TypeCode.UInt16 => typeof(int),
            TypeCode.UInt32 => typeof(long),
            TypeCode.UInt64 => typeof(decimal),
            TypeCode.Char => typeof(string),
            TypeCode.Object when type == typeof(Half) => typeof(float),
            TypeCode.Object when !NativeObjects.Contains(type) => typeof(string),
            _ => type,
        };

    [GeneratedRegex(@"\s+(primary|unique|not|references|generated|identity|auto_?increment|default|check)\b.*", RegexOptions.IgnoreCase)]
    private static partial Regex Constraints();

    [GeneratedRegex(@"^[A-Za-z_][A-Za-z0-9_ ]*(\([A-Za-z0-9, ]+\)[A-Za-z ]*)?\z")]
    private static partial Regex TypeName();
}
