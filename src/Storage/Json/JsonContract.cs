using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>
/// How JsonSerializer reads a type under some options. If it would only store each property's value, the properties are columns, and
/// those that a query does not use are only checked. Otherwise the serializer reads whole elements.
/// </summary>
internal sealed class JsonContract
{
    private static readonly ConditionalWeakTable<JsonTypeInfo, JsonContract> Known = [];

    private JsonContract(JsonTypeInfo info)
    {
        Info = info;
        var constructor = info.ConstructorAttributeProvider as ConstructorInfo;
        JsonField[] all = [.. info.Properties.Where(property => !property.IsExtensionData).Select(property => new JsonField(property))];
        JsonField[] filled = Array.FindAll(all, field => field.IsInput || field.Property.Set is not null || IsPopulated(field.Property));
        Member[] members = MemberDefaults.Add(info.Type, constructor, Array.ConvertAll(filled, field => field.Member));
        object? blank = members.Any(member => member.Parameter is null) ? MemberDefaults.Blank(info.Type, constructor) : null;
        Fields =
        [
            .. filled.Zip(members, (field, member) => field with { Member = member, HasInitializer = HasInitializer(member, blank) }),
        ];
        Reserved =
        [
            .. all.Except(filled).Select(field => field.Property.Name),
            info.PolymorphismOptions?.TypeDiscriminatorPropertyName ?? "$type",
        ];
        Named = members.Length == 0 || members.Any(member => member.Info is null) ? null : new RecordMap(info.Type, constructor, members);
        Map = Named is not null && OnlyStores(info) && Fields.All(IsColumn) ? Named : RecordMap.Whole(info.Type);
        RunsNoCode = HasColumns && (constructor is null || Members.TrivialConstructor(constructor) is not null);
    }

    public JsonTypeInfo Info { get; }

    /// <summary>The fields of the source: the properties, or the whole element.</summary>
    public RecordMap Map { get; }

    /// <summary>The members of <see cref="Fields"/>, or null if the type is not read from an object's properties.</summary>
    public RecordMap? Named { get; }

    public JsonField[] Fields { get; }

    /// <summary>Names that are written for the type and fill no member: those of computed members, and that of the discriminator.</summary>
    public HashSet<string> Reserved { get; }

    public bool HasColumns => Map == Named;

    /// <summary>Whether making a value runs no code of the user's that could refuse it.</summary>
    public bool RunsNoCode { get; }

    public static JsonContract Of(JsonTypeInfo info) => Known.GetValue(info, each => new JsonContract(each));

    private static bool IsPopulated(JsonPropertyInfo property) =>
        property.Get is not null
        && (property.ObjectCreationHandling ?? property.Options.PreferredObjectCreationHandling) == JsonObjectCreationHandling.Populate;

    private static bool HasInitializer(Member member, object? blank) =>
        member is { Parameter: null, HasDefault: false } && (blank is null || MemberDefaults.Initial(member, blank) is not null);

    private static bool OnlyStores(JsonTypeInfo info) =>
        info is { PolymorphismOptions: null, OnDeserializing: null, OnDeserialized: null, PreferredPropertyObjectCreationHandling: null }
        && info.Options is { ReferenceHandler: null, RespectNullableAnnotations: false }
        && info.Options.PreferredObjectCreationHandling == JsonObjectCreationHandling.Replace
        && JsonSettings.HasPlainResolver(info.Options)
        && (info.UnmappedMemberHandling ?? info.Options.UnmappedMemberHandling) == JsonUnmappedMemberHandling.Skip
        && info.Properties.All(property => property is { CustomConverter: null, ObjectCreationHandling: null, IsExtensionData: false })
        && (
            info.ConstructorAttributeProvider is ConstructorInfo constructor
                ? constructor.GetParameters().Length == info.Properties.Count(property => property.AssociatedParameter is not null)
                : info.Type.IsValueType
        );

    // A column sets its member for every line, also for one that lacks the property.
    private static bool IsColumn(JsonField field) =>
        field.Property.AssociatedParameter is not null
            ? (field.Property.Get ?? (object?)field.Property.Set) is not null
            : field is { IsInput: true, HasInitializer: false }
                && (
                    field.Member.Info is not PropertyInfo member
                    || (Members.TrivialSetter(member) is { } stored && stored == Members.TrivialGetter(member))
                );
}
