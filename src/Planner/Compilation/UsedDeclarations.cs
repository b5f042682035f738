using System.Globalization;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Text;

namespace DryadNet.Planner.Compilation;

/// <summary>
/// Describes all that the compiler can learn of the program's own assemblies while it compiles a source. Generated code refers to
/// members by name and signature, so two builds with the same description can share it, whatever else differs between them.
/// </summary>
/// <remarks>
/// It starts from the types whose names occur in the source, and follows their bases, fields and the members that the source can bind
/// to. Instance members all count, since C# finds some by pattern, as foreach does. A static member counts only if the source has its
/// name, so that adding a method to the program's main class changes nothing.
/// </remarks>
internal sealed class UsedDeclarations
{
    private const BindingFlags Declared = TypeFacts.DeclaredInstance | TypeFacts.DeclaredStatic;

    private readonly StringBuilder _text = new();
    private readonly HashSet<string> _words;
    private readonly HashSet<Type> _seen = [];
    private readonly Queue<Type> _pending = [];

    private UsedDeclarations(string source) => _words = [.. Words(source)];

    /// <summary>Null if a declaration cannot be loaded, as when the program does not ship an assembly that it names.</summary>
    public static string? Describe(string source, IEnumerable<Assembly> assemblies)
    {
        var used = new UsedDeclarations(source);
        try
        {
            foreach (Assembly assembly in assemblies)
            {
                used.AddNamedTypes(assembly);
            }

            while (used._pending.TryDequeue(out Type? type))
            {
                used.Write(type);
            }

            return used._text.ToString();
        }
        catch (Exception error)
            when (error is IOException or TypeLoadException or MissingMemberException or BadImageFormatException or FormatException)
        {
            return null;
        }
    }

    /// <summary>Whether the assembly is the framework's or the engine's, which change only with an upgrade.</summary>
    public static bool IsFixed(Assembly assembly) => AssemblyAliases.IsGlobal(assembly);

    private static IEnumerable<string> Words(string source)
    {
        for (int start = 0, end = 0; end <= source.Length; end++)
        {
            if (end == source.Length || !(char.IsLetterOrDigit(source[end]) || source[end] == '_'))
            {
                yield return source[start..end];
                start = end + 1;
            }
        }
    }

    // A type's name is written without its arity, as "List" for "List`1".
    private bool IsNamed(string name) => Occurs(name) || (name.LastIndexOf('`') is > 0 and var arity && Occurs(name[..arity]));

    private bool Occurs(string name) => _words.Contains(Identifiers.Escape(FileLocalNames.Disguise(name)).TrimStart('@'));

    private void AddNamedTypes(Assembly assembly)
    {
        _text.AppendLine(assembly.FullName);
        MetadataReader reader = MetadataReferences.Reader(assembly);
        foreach (TypeDefinitionHandle handle in reader.TypeDefinitions)
        {
            if (IsNamed(reader.GetString(reader.GetTypeDefinition(handle).Name)))
            {
                Add(assembly.ManifestModule.ResolveType(MetadataTokens.GetToken(handle)));
            }
        }
    }

    private void Add(Type? type)
    {
        if (type is null || type.IsGenericParameter || type.IsFunctionPointer || !_seen.Add(type))
        {
            return;
        }

        if (type.HasElementType)
        {
            Add(type.GetElementType());
        }
        else if (type.IsConstructedGenericType)
        {
            Add(type.GetGenericTypeDefinition());
            Array.ForEach(type.GenericTypeArguments, Add);
        }
        else
        {
            _pending.Enqueue(type);
        }
    }

    private void Write(Type type)
    {
        if (IsFixed(type.Assembly))
        {
            Line($"{type} {type.Module.ModuleVersionId}");
            return;
        }

        Line($"{type.AssemblyQualifiedName} {(int)type.Attributes} {type.BaseType}");
        Write(type.CustomAttributes);
        WriteConstraints(type.GetGenericArguments());
        Add(type.BaseType);
        Add(type.DeclaringType);
        foreach (Type face in type.GetInterfaces())
        {
            Line($"{face}");
            Add(face);
        }

        // Reflection returns members in the order in which it happened to cache them.
        MemberInfo[] members = type.GetMembers(Declared);
        Array.Sort(members, (a, b) => a.MetadataToken - b.MetadataToken);
        foreach (MemberInfo member in members)
        {
            switch (member)
            {
                case FieldInfo field when !field.IsStatic || type.IsEnum || IsNamed(field.Name):
                    Line(
                        $"{field.Name} {field.FieldType} {(int)field.Attributes} {(field.IsLiteral ? field.GetRawConstantValue() : null)}"
                    );
                    Write(field.GetRequiredCustomModifiers(), field.GetOptionalCustomModifiers());
                    Write(field.CustomAttributes);
                    Add(field.FieldType);
                    break;
                case MethodBase method when !method.IsStatic || method.IsSpecialName || IsNamed(method.Name):
                    Write(method);
                    break;
                case PropertyInfo or EventInfo:
                    Line($"{member}");
                    Write(member.CustomAttributes);
                    break;
            }
        }
    }

    private void Write(MethodBase method)
    {
        Line($"{method.Name} {(int)method.Attributes}");
        Write(method.CustomAttributes);
        WriteConstraints(method.IsGenericMethod ? method.GetGenericArguments() : []);
        foreach (ParameterInfo part in method is MethodInfo info ? [info.ReturnParameter, .. info.GetParameters()] : method.GetParameters())
        {
            Line($"{part.Name} {part.ParameterType} {(int)part.Attributes} {(part.IsOptional ? part.RawDefaultValue : null)}");
            Write(part.GetRequiredCustomModifiers(), part.GetOptionalCustomModifiers());
            Write(part.CustomAttributes);
            Add(part.ParameterType);
        }
    }

    private void WriteConstraints(Type[] parameters)
    {
        foreach (Type parameter in parameters)
        {
            Type[] constraints = parameter.GetGenericParameterConstraints();
            Line($"{parameter} {(int)parameter.GenericParameterAttributes} {string.Join<Type>(',', constraints)}");
            Write(parameter.CustomAttributes);
            Array.ForEach(constraints, Add);
        }
    }

    private void Write(Type[] required, Type[] optional) => Line($"{string.Join<Type>(',', required)};{string.Join<Type>(',', optional)}");

    private void Write(IEnumerable<CustomAttributeData> attributes)
    {
        foreach (CustomAttributeData attribute in attributes)
        {
            Line($"{attribute}");
        }
    }

    private void Line(FormattableString line) => _text.AppendLine(line.ToString(CultureInfo.InvariantCulture));
}
