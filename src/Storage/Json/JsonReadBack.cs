using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Makes the serializer refuse values that would not read back as they are. Only a value that occurs is refused.</summary>
internal static class JsonReadBack
{
    private const string Convert = "Select its content into a record, or give the type a JsonConverter.";

    private static readonly Type[] Stacks =
    [
        typeof(Stack<>),
        typeof(ConcurrentStack<>),
        typeof(ImmutableStack<>),
        typeof(IImmutableStack<>),
    ];

    private static readonly TypeCache<string?> LossInSubclass = new(LossInCollection);

    public static void AddChecks(JsonTypeInfo info)
    {
        if (info.Kind == JsonTypeInfoKind.None)
        {
            return;
        }

        Type type = info.Type;
        if ((info.Kind == JsonTypeInfoKind.Object ? LossInObject(info) : LossInCollection(type)) is { } loss)
        {
            info.OnSerializing = _ => Refuse(type, loss);
        }
        else if (info is { Kind: not JsonTypeInfoKind.Object, PolymorphismOptions: null, Type: { IsClass: true, IsSealed: false } })
        {
            info.OnSerializing += value => Refuse(value.GetType(), value.GetType() == type ? null : LossInSubclass[value.GetType()]);
        }
        else if (info is { Kind: JsonTypeInfoKind.Object, PolymorphismOptions: null, Type.IsSealed: false })
        {
            info.OnSerializing += value =>
            {
                if (!ReadBack.Covers(type, value.GetType()))
                {
                    throw ReadBack.Subclass(
                        type,
                        value.GetType(),
                        $"Put [JsonDerivedType(typeof({Types.Name(value.GetType())}), \"name\")] on {Types.Name(type)}."
                    );
                }
            };
        }

        foreach (JsonPropertyInfo property in info.Properties.Where(property => property.Get is not null))
        {
            (Func<object, object?> get, var field) = (property.Get!, new JsonField(property));
            if (HasOtherDefault(field.Member, info))
            {
                property.ShouldSerialize = (_, _) => true;
            }

            if (property.IsExtensionData)
            {
                HashSet<string> names = [.. info.Properties.Where(other => other != property && other.Get is not null).Select(p => p.Name)];
                property.Get = owner => WithoutNames(get(owner), names);
            }
            else if (!property.PropertyType.IsValueType && field.RefusesNull)
            {
                property.Get = owner => get(owner) ?? throw ReadBack.Null(field.Member);
            }
        }
    }

    /// <summary>Whether a null or zero that the options leave out would read back as another value.</summary>
    private static bool HasOtherDefault(Member member, JsonTypeInfo owner)
    {
        JsonIgnoreCondition leftOut =
            member.Info?.GetCustomAttribute<JsonIgnoreAttribute>()?.Condition ?? owner.Options.DefaultIgnoreCondition;
        if (leftOut is not (JsonIgnoreCondition.WhenWritingNull or JsonIgnoreCondition.WhenWritingDefault))
        {
            return false;
        }

        return member.Parameter is { } parameter
            ? parameter is { HasDefaultValue: true, DefaultValue: { } value }
                && (!member.IsNeverNull || value is not (0 or 0L or 0.0 or false))
            : MemberDefaults.Initial(member, MemberDefaults.Blank(owner.Type, owner.ConstructorAttributeProvider as ConstructorInfo))
                is not null;
    }

    private static object? WithoutNames(object? extensionData, HashSet<string> members)
    {
        IEnumerable<string> keys = extensionData switch
        {
            IDictionary<string, object?> objects => objects.Keys,
            IDictionary<string, JsonElement> elements => elements.Keys,
            IDictionary<string, JsonNode?> nodes => nodes.Keys,
            _ => [],
        };
        return keys.FirstOrDefault(members.Contains) is { } name
            ? throw new DryadException(
                $"Cannot write the extension data '{name}': it would read back as the member of that name. Rename it."
            )
            : extensionData;
    }

    private static void Refuse(Type type, string? loss)
    {
        if (loss is not null)
        {
            throw new DryadException($"Cannot write a {Types.Name(type)} as JSON: {loss}");
        }
    }

    public static string? LossInObject(JsonTypeInfo info)
    {
        FieldInfo[] fields = info.Type.InstanceFields();
        FieldInfo? omitted = Array.Find(
            fields,
            field => field.IsPublic && !IsIgnored(field) && !field.IsDefined(typeof(JsonIncludeAttribute))
        );
        if (omitted is not null && !info.Options.IncludeFields)
        {
            return $"its field {omitted.Name} would be left out. Set IncludeFields in the options, or mark the field [JsonIgnore].";
        }

        // Private fields of the user's may be caches, so they count only when nothing else holds a value.
        int stored = info.Properties.Count(property =>
            (property.Set ?? property.AssociatedParameter ?? (object?)JsonSettings.HiddenSetter(property)) is not null
        );
        bool canBeMade = info.Type.IsValueType || info.Type.IsAbstract || info.ConstructorAttributeProvider is not null;
        return (info.Type.IsFramework() ? stored < fields.Length || !canBeMade : stored == 0 && fields.Length > 0)
            ? $"its public members do not hold its content, so it would not read back. {Convert}"
            : null;
    }

    private static string? LossInCollection(Type type)
    {
        Type? definition = type.IsGenericType ? type.GetGenericTypeDefinition() : null;
        return Stacks.Contains(definition) ? "it would read back reversed. Write a list or an array."
            : type == typeof(System.Collections.BitArray) ? "it would not read back. Write an array of booleans."
            : definition == typeof(IGrouping<,>) ? "its key would be left out. Select the key and the items into a record."
            : Array.Find(RecordMap.Declared(type), IsOwnState) is { } member
                ? $"a collection is written as its items, which leaves out {member}. {Convert}"
            : null;

        static bool IsOwnState(Member member) =>
            !member.Info!.DeclaringType!.IsFramework()
            && !IsIgnored(member.Info)
            && (member.Info is not PropertyInfo property || MemberDefaults.BackingField(property) is not null);
    }

    private static bool IsIgnored(MemberInfo member) => member.IsDefined(typeof(JsonIgnoreAttribute));
}
