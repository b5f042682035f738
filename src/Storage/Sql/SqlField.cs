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

    /// <summary>The fields of an element for a table that has these columns, or for a new one.</summary>
    public static SqlField[] Of(Type element, SqlColumn[]? columns, string tableName)
    {
        Member[] members = RecordMap.Readable(element);
        if (columns is null)
        {
            return Array.ConvertAll(members, member => new SqlField(member, member.Column, StoredType(member.ValueType, null)));
        }

        string[] names = Array.ConvertAll(columns, column => column.Name);
        string where = $"The table {tableName}";
        return
        [
            .. ColumnNames
                .Bind(new RecordMap(element, null, members), names, where)
                .Zip(
                    members,
                    (place, member) =>
                        place < 0
                            ? throw ColumnNames.NoColumn(member, names, where)
                            : new SqlField(member, names[place], StoredType(member.ValueType, columns[place]))
                ),
        ];
    }

    public string Definition(SqlDialect dialect) =>
        $"{dialect.Quote(Column)} {Member.ColumnType ?? dialect.TypeName(Stored)}"
        + (Member.Type.IsValueType && !Member.IsNullable ? " NOT NULL" : "");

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

    [GeneratedRegex(@"^[A-Za-z_][A-Za-z0-9_ ]*(\([A-Za-z0-9, ]+\)[A-Za-z ]*)?\z")]
    private static partial Regex TypeName();
}
