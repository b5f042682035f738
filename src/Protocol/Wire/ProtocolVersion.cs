using System.Reflection;
using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Protocol;

/// <summary>
/// What both ends of every call must agree on: a number, and a hash of the shapes of all messages, the plan included. A changed
/// shape thus changes the version by itself; the number is raised when a meaning changes.
/// </summary>
internal static class ProtocolVersion
{
    public const string Header = "dryad-protocol";
    private const int Number = 1;

    public static string Current { get; } = $"{Number}.{HashOfShapes()}";

    /// <summary>A hash of the shapes of records that are stored and never sent.</summary>
    public static string HashOf(params Type[] records)
    {
        var text = new StringBuilder();
        var seen = new HashSet<Type>();
        Array.ForEach(records, record => Describe(record, text, seen));
        return Hash(text);
    }

    private static string HashOfShapes()
    {
        var text = new StringBuilder();
        var seen = new HashSet<Type>();
        IEnumerable<FieldInfo> methods =
        [
            .. typeof(HeadMethods).GetFields(),
            .. typeof(ProgramMethods).GetFields(),
            .. typeof(WorkerMethods).GetFields(),
        ];
        foreach (FieldInfo method in methods.OrderBy(field => field.Name, StringComparer.Ordinal))
        {
            text.Append(method.Name);
            Describe(method.FieldType, text, seen);
        }

        Describe(typeof(SegmentRequest), text, seen);
        Describe(typeof(SegmentRefusal), text, seen);
        Describe(typeof(HostOrder), text, seen);
        Describe(typeof(HostEvent), text, seen);
        return Hash(text);
    }

    private static string Hash(StringBuilder text) =>
        Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(text.ToString())), 0, 4);

    private static void Describe(Type type, StringBuilder text, HashSet<Type> seen)
    {
        text.Append(' ').Append(type.Name);
        foreach (Type part in type.IsArray ? [type.GetElementType()!] : type.GenericTypeArguments)
        {
            Describe(part, text, seen);
        }

        if (type.IsEnum)
        {
            text.AppendJoin(',', Enum.GetNames(type));
        }
        else if (RecordShape.IsRecord(type) && seen.Add(type))
        {
            foreach (Type part in type.IsAbstract ? RecordShape.Cases(type) : [])
            {
                Describe(part, text, seen);
            }

            foreach (PropertyInfo member in RecordShape.Members(type))
            {
                text.Append(' ').Append(member.Name);
                Describe(member.PropertyType, text, seen);
            }
        }
    }
}
