using System.ComponentModel.DataAnnotations.Schema;
using System.Reflection;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Json;

/// <summary>A property as the serializer knows it, with the rules for when an object lacks it or has null for it.</summary>
internal sealed record JsonField(JsonPropertyInfo Property)
{
    public Member Member { get; init; } =
        new(Property.AttributeProvider as MemberInfo, Property.PropertyType)
        {
            Alias = Property.Name,
            Parameter = Property.AssociatedParameter?.AttributeProvider as ParameterInfo,
        };

    /// <summary>Its name in quotes, with the colon.</summary>
    public byte[] Label { get; } = Encoding.UTF8.GetBytes($"\"{JsonEncodedText.Encode(Property.Name)}\":");

    /// <summary>Whether an initializer gives it a value, or might, that need not be the same for every element.</summary>
    public bool HasInitializer { get; init; }

    /// <summary>Whether it has a parameter or a public setter. Other members are filled if an object has them, and never missed.</summary>
    public bool IsInput =>
        Property.AssociatedParameter is not null
        || (
            Property.Set is not null
            && Member.Info is not (PropertyInfo { SetMethod: not { IsPublic: true } } or FieldInfo { IsInitOnly: true })
        );

    /// <summary>
    /// Whether its type can hold null as a value. That of a JsonElement, or one with a converter, may have a value for null.
    /// </summary>
    public bool TakesNull =>
        !Member.IsNeverNull
        || Property.CustomConverter is not null
        || Property.IsExtensionData
        || (Member.Type.IsValueType ? Member.Type == typeof(JsonElement) : IsInput && Property.IsSetNullable)
        || JsonSettings.HasOwnConverter(Member.Type, Property.Options);

    /// <summary>Whether a null that is written for it would not read back.</summary>
    public bool RefusesNull => !TakesNull && (IsInput || Member.IsStored) && !IsLeftOutWhenDefault;

    public bool HasDefault => Member.HasDefault || HasInitializer;

    public bool MayBeAbsent =>
        !Property.IsRequired
        && (
            HasDefault
            || !Member.IsNeverNull
            || !IsInput
            || IsLeftOutWhenDefault
            || Member.Info?.IsDefined(typeof(NotMappedAttribute)) != false
        );

    private bool IsLeftOutWhenDefault =>
        Property.Get is null
        || Property.ShouldSerialize is not null
        || Property.Options.DefaultIgnoreCondition == JsonIgnoreCondition.WhenWritingDefault;

    /// <summary>How far a name is from its own, from 0, or null if it is another name. The name in [Column] is a second choice.</summary>
    public int? Looseness(string name) =>
        name == Property.Name ? 0
        : ColumnNames.AreAlike(Property.Name, name) ? 1 + ColumnNames.Looseness(Property.Name, name)
        : Member.Column != Member.Name && ColumnNames.AreAlike(Member.Column, name) ? 10 + ColumnNames.Looseness(Member.Column, name)
        : null;
}
