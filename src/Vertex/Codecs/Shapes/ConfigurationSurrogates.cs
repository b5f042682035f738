using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;
using Entries = System.Collections.Generic.KeyValuePair<string, string?>[];

namespace DryadNet.Vertex;

/// <summary>
/// The configurations and options of Microsoft.Extensions travel as their present values, without the providers that read and watch them.
/// This goes by reflection, so that programs which do not use those packages need not have them.
/// </summary>
internal static class ConfigurationSurrogates
{
    public const string Configuration = "Microsoft.Extensions.Configuration";
    public const string Options = "Microsoft.Extensions.Options";

    public static TypeShape? Find(Type type) =>
        type.Name switch
        {
            "ConfigurationRoot" or "ConfigurationManager" => Make(nameof(OfRoot), type),
            "ConfigurationSection" => Make(nameof(OfSection), type),
            "UnnamedOptionsManager`1" => Make(nameof(OfOptions), type),
            "OptionsMonitor`1" => Make(nameof(OfMonitor), type),
            _ => null,
        };

    private static TypeShape Make(string method, Type type) => Generics.Call<TypeShape>(typeof(ConfigurationSurrogates), method, [type]);

    private static TypeShape OfRoot<T>()
        where T : class => KnownSurrogates.Mutable<T, Entries>(root => [.. Below(root)], entries => (T)Build(typeof(T), entries));

    private static TypeShape OfSection<T>()
        where T : class =>
        KnownSurrogates.Mutable<T, (string Path, Entries Entries)>(
            section => (EntryOf(section).Key, [.. Below(section).Prepend(EntryOf(section))]),
            form => (T)Activator.CreateInstance(typeof(T), Build(typeof(T), form.Entries), form.Path)!
        );

    private static TypeShape OfOptions<T>()
        where T : class =>
        KnownSurrogates.Mutable<T, (object? Value, object? Factory)>(
            options =>
            {
                try
                {
                    return (typeof(T).GetProperty("Value")!.GetValue(options), null);
                }
                catch (TargetInvocationException)
                {
                    // They are not valid. The job gets the same exception if it comes to read them.
                    return (null, Field<T>("_factory").GetValue(options));
                }
            },
            form =>
            {
                object options = RuntimeHelpers.GetUninitializedObject(typeof(T));
                Field<T>("_value").SetValue(options, form.Value);
                Field<T>("_factory").SetValue(options, form.Factory);
                return (T)options;
            }
        );

    private static TypeShape OfMonitor<T>()
        where T : class
    {
        Type source = typeof(T).Assembly.GetType($"{Options}.IOptionsChangeTokenSource`1")!.MakeGenericType(typeof(T).GenericTypeArguments);
        return KnownSurrogates.Mutable<T, (object? Factory, object? Cache)>(
            monitor => (Field<T>("_factory").GetValue(monitor), Field<T>("_cache").GetValue(monitor)),
            form => (T)Activator.CreateInstance(typeof(T), form.Factory, Array.CreateInstance(source, 0), form.Cache)!
        );
    }

    private static FieldInfo Field<T>(string name) =>
        typeof(T).GetField(name, TypeFacts.DeclaredInstance)
        ?? throw new DryadException(
            $"This version of {typeof(T).Display()} cannot be sent to workers. Capture the options' value instead."
        );

    private static object? Call(object target, string face, string method, params object?[] arguments) =>
        target.GetType().GetInterface(face)!.GetMethod(method)!.Invoke(target, BindingFlags.DoNotWrapExceptions, null, arguments, null);

    private static KeyValuePair<string, string?> EntryOf(object section) =>
        new((string)Call(section, "IConfigurationSection", "get_Path")!, (string?)Call(section, "IConfigurationSection", "get_Value"));

    private static IEnumerable<KeyValuePair<string, string?>> Below(object configuration) =>
        ((IEnumerable)Call(configuration, "IConfiguration", "GetChildren")!)
            .Cast<object>()
            .SelectMany(child => Below(child).Prepend(EntryOf(child)));

    /// <summary>A root with these entries, which is a ConfigurationManager if that is the type wanted.</summary>
    private static object Build(Type wanted, Entries entries)
    {
        object source = wanted.Assembly.CreateInstance($"{Configuration}.Memory.MemoryConfigurationSource")!;
        source.GetType().GetProperty("InitialData")!.SetValue(source, entries);
        object builder =
            wanted.Name == "ConfigurationManager"
                ? Activator.CreateInstance(wanted)!
                : wanted.Assembly.CreateInstance($"{Configuration}.ConfigurationBuilder")!;
        Call(builder, "IConfigurationBuilder", "Add", source);
        return Call(builder, "IConfigurationBuilder", "Build")!;
    }
}
