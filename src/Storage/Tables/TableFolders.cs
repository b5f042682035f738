using System.Globalization;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Skips the name=value folders of a table in which no element can meet a query's conditions.</summary>
internal static class TableFolders
{
    /// <summary>The stored member whose values name a level of folders, or "" if they are computed.</summary>
    public static string StoredMember(Type type, string partitionBy)
    {
        MemberInfo member = FolderMembers.Find(type, partitionBy);
        FieldInfo? field = member as FieldInfo ?? Members.TrivialGetter((PropertyInfo)member);
        return SchemaBuilder.FieldsOf(type).FirstOrDefault(stored => field?.HasSameMetadataDefinitionAs(stored.Field) == true).Name ?? "";
    }

    /// <summary>Tells from the path of a part whether it may hold a wanted element. Conditions number the fields of the type.</summary>
    public static Func<string, bool> Filter(Type type, string[] folderMembers, ScanCondition[] conditions)
    {
        (string Name, FieldInfo Field)[] fields = SchemaBuilder.FieldsOf(type);
        return path => conditions.All(condition => MayHold(condition, FolderValue.Of(path)));

        bool MayHold(ScanCondition condition, IReadOnlyList<FolderValue> folders) => condition switch
        {
            AllOf all => MayHold(all.Left, folders) && MayHold(all.Right, folders),
            AnyOf any => MayHold(any.Left, folders) || MayHold(any.Right, folders),
            FieldComparison test when Array.IndexOf(folderMembers, fields[test.Field].Name) is >= 0 and int level =>
                Compare(folders[level].Value, test) != false,
            _ => true,
        };
    }

    /// <summary>Null if the folder's name does not tell.</summary>
    private static bool? Compare(string? text, FieldComparison test)
    {
        if (text is null || test.Value is null)
        {
            bool same = text is null && test.Value is null;
            return test.Operator == ExpressionType.NotEqual ? !same : test.Operator == ExpressionType.Equal && same;
        }

        int? order = test.Value switch
        {
            string wanted => string.CompareOrdinal(text, wanted),
            bool wanted when bool.TryParse(text, out bool flag) => flag.CompareTo(wanted),
            DateOnly wanted when DateOnly.TryParseExact(text, "O", out DateOnly date) => date.CompareTo(wanted),
            Guid wanted when Guid.TryParse(text, out Guid id) => id.CompareTo(wanted),
            sbyte or byte or short or ushort or int or uint or long or ulong or decimal
                when decimal.TryParse(text, CultureInfo.InvariantCulture, out decimal number) =>
                number.CompareTo(Convert.ToDecimal(test.Value, CultureInfo.InvariantCulture)),
            _ => null,
        };
        return order is null ? null : test.Operator switch
        {
            ExpressionType.Equal => order == 0,
            ExpressionType.NotEqual => order != 0,
            ExpressionType.LessThan => order < 0,
            ExpressionType.LessThanOrEqual => order <= 0,
            ExpressionType.GreaterThan => order > 0,
            ExpressionType.GreaterThanOrEqual => order >= 0,
            _ => null,
        };
    }
}
