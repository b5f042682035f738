using System.Globalization;
using System.Reflection;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Skips the name=value folders of a table in which no element can meet a query's conditions.</summary>
internal static class TableFolders
{
    /// <summary>The stored member whose values name a level of folders, or "" if they are computed.</summary>
    public static string StoredMember(Type type, string partitionBy)
    {
        MemberInfo member = FolderMembers.Find(type, partitionBy);
        FieldInfo? field = Members.FieldOf(member);
        return SchemaBuilder.FieldsOf(type).FirstOrDefault(stored => field?.HasSameMetadataDefinitionAs(stored.Field) == true).Name ?? "";
    }

    /// <summary>Tells from the path of a part whether it may hold a wanted element. Conditions number the fields of the type.</summary>
    public static Func<string, bool> Filter(Type type, string[] folderMembers, ScanCondition[] conditions)
    {
        (string Name, FieldInfo Field)[] fields = SchemaBuilder.FieldsOf(type);
        return path =>
            Conditions.MayHold(
                conditions,
                test =>
                    Array.IndexOf(folderMembers, fields[test.Field].Name) is not (>= 0 and int level)
                    || MayHold(test, FolderValue.Of(path)[level].Value)
            );
    }

    /// <summary>Enums are left alone, since their folders have the writer's names for them and the parts have numbers.</summary>
    private static bool MayHold(FieldComparison test, string? text)
    {
        if (text is null || test.Value is null or string)
        {
            return Conditions.MayHoldFor(test, text);
        }

        int? order = test.Value switch
        {
            bool wanted when bool.TryParse(text, out bool flag) => flag.CompareTo(wanted),
            DateOnly wanted when DateOnly.TryParseExact(text, "O", out DateOnly date) => date.CompareTo(wanted),
            Guid wanted when Guid.TryParse(text, out Guid id) => id.CompareTo(wanted),
            sbyte
            or byte
            or short
            or ushort
            or int
            or uint
            or long
            or ulong
            or decimal when decimal.TryParse(text, CultureInfo.InvariantCulture, out decimal number) => number.CompareTo(
                Convert.ToDecimal(test.Value, CultureInfo.InvariantCulture)
            ),
            _ => null,
        };
        return order is not int known || Conditions.MayHoldBetween(test.Operator, known, known);
    }
}
