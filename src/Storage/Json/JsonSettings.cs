using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Makes the serializer's options for reading and for writing from those that the user gave, if any.</summary>
internal static class JsonSettings
{
    private static readonly DefaultJsonTypeInfoResolver Reflection = new();
    private static readonly IJsonTypeInfoResolver Filling = Reflection.WithAddedModifier(AddSetters);
    private static readonly ConditionalWeakTable<JsonSerializerOptions, JsonSerializerOptions> Reading = [];
    private static readonly ConditionalWeakTable<JsonSerializerOptions, JsonSerializerOptions> Writing = [];

    private static readonly JsonSerializerOptions Default = new()
    {
        IncludeFields = true,
        NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals,
        TypeInfoResolver = Reflection,
    };

    /// <summary>A copy that the user's later changes do not reach.</summary>
    public static JsonSerializerOptions? Copy(JsonSerializerOptions? options) =>
        options is null ? null : new(options) { TypeInfoResolver = options.TypeInfoResolver ?? Reflection };

    /// <summary>The options for values that a <see cref="JsonShape"/> has rewritten, in which every name is exact.</summary>
    public static JsonSerializerOptions ForReading(JsonSerializerOptions? options) =>
        Reading.GetValue(
            options ?? Default,
            given =>
                new(given)
                {
                    IncludeFields = true,
                    PropertyNameCaseInsensitive = false,
                    AllowOutOfOrderMetadataProperties = true,
                    NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals | JsonNumberHandling.AllowReadingFromString,
                    TypeInfoResolver = IsReflection(given.TypeInfoResolver)
                        ? Filling
                        : given.TypeInfoResolver!.WithAddedModifier(AddSetters),
                    Converters = { new TextConverters(), new EnumNameConverter(), new CollectionConverters() },
                }
        );

    public static JsonSerializerOptions ForWriting(JsonSerializerOptions? options) =>
        Writing.GetValue(
            options ?? Default,
            given =>
                new(given)
                {
                    TypeInfoResolver = given.TypeInfoResolver!.WithAddedModifier(JsonReadBack.AddChecks),
                    Converters = { new TextConverters(), new WholeStringConverter(), new WholeCharConverter(), new BytesConverter() },
                }
        );

    /// <summary>Whether options for reading know types by reflection alone, with no code of the user's.</summary>
    public static bool HasPlainResolver(JsonSerializerOptions options) => options.TypeInfoResolver == Filling;

    /// <summary>Whether the user chose a converter for the type, which then decides how its values are spelled.</summary>
    public static bool HasOwnConverter(Type type, JsonSerializerOptions options) =>
        type.IsDefined(typeof(JsonConverterAttribute), inherit: false)
        || options.Converters.Any(converter =>
            converter is not (TextConverters or WholeStringConverter or CollectionConverters or BytesConverter)
            && converter.CanConvert(type)
        );

    public static JsonTypeInfo InfoOf(Type type, JsonSerializerOptions options)
    {
        try
        {
            options.MakeReadOnly();
            return options.GetTypeInfo(type);
        }
        catch (Exception e) when (e is InvalidOperationException or NotSupportedException)
        {
            throw new DryadPlanException($"{Types.Name(type)} cannot be a line of JSON: {e.Message}", e);
        }
    }

    /// <summary>How to store a value in a member that the serializer only writes, or null if the member is computed.</summary>
    public static Action<object, object?>? HiddenSetter(JsonPropertyInfo property) =>
        property.AttributeProvider switch
        {
            PropertyInfo { CanWrite: true } member => (owner, value) =>
                member.SetValue(owner, value, BindingFlags.DoNotWrapExceptions, null, null, null),
            PropertyInfo member
                when (MemberDefaults.BackingField(member) ?? Members.TrivialGetter(member)) is { } field
                    && field.FieldType == member.PropertyType => field.SetValue,
            FieldInfo field => field.SetValue,
            _ => null,
        };

    private static bool IsReflection(IJsonTypeInfoResolver? resolver) =>
        resolver is DefaultJsonTypeInfoResolver { Modifiers.Count: 0 } && resolver.GetType() == Reflection.GetType();

    // The serializer writes a member with a private setter or none, and would then ignore it when reading.
    private static void AddSetters(JsonTypeInfo info)
    {
        JsonObjectCreationHandling usual = info.PreferredPropertyObjectCreationHandling ?? info.Options.PreferredObjectCreationHandling;
        foreach (JsonPropertyInfo property in info.Properties)
        {
            if (
                property is { Get: not null, Set: null, AssociatedParameter: null, IsExtensionData: false }
                && (property.ObjectCreationHandling ?? usual) == JsonObjectCreationHandling.Replace
                && property.AttributeProvider?.IsDefined(typeof(JsonIgnoreAttribute), inherit: false) != true
            )
            {
                property.Set = HiddenSetter(property);
            }
        }
    }
}
