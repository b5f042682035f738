using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.CSharp;

/// <summary>Declares an <see cref="UnsafeAccessorAttribute"/> method, which the runtime binds by name and exact signature.</summary>
internal static class AccessorClass
{
    /// <summary>Writes the class and returns the expression that names its method, with type arguments.</summary>
    public static string Write(MethodBase method, string className, TypeNames names, CodeWriter code)
    {
        // The runtime matches the signature as declared, with the type parameters of the class and of the method kept apart.
        MethodBase definition = method.Module.ResolveMethod(method.MetadataToken)!;
        Type owner = definition.DeclaringType!;
        Type[] own = definition.IsGenericMethod ? definition.GetGenericArguments() : [];
        UnsafeAccessorKind kind =
            method.IsConstructor ? UnsafeAccessorKind.Constructor
            : method.IsStatic ? UnsafeAccessorKind.StaticMethod
            : UnsafeAccessorKind.Method;

        List<string> parameters = [.. definition.GetParameters().Select(p => $"{Modifier(p)}{names.Of(ValueType(p))} p{p.Position}")];
        if (!method.IsConstructor)
        {
            parameters.Insert(0, $"{(owner.IsValueType && !method.IsStatic ? "ref " : "")}{names.Of(owner)} target");
        }

        Type[] outer = owner.GetGenericArguments();
        using (code.Block($"internal static class {className}{Arguments(outer, names)}{Constraints(outer, names)}"))
        {
            string name = method.IsConstructor ? "" : $", Name = {Literals.Quote(method.Name)}";
            string result = names.Of(definition is MethodInfo info ? info.ReturnType : owner);
            code.Line($"[{names.Of(typeof(UnsafeAccessorAttribute))}({names.Of(typeof(UnsafeAccessorKind))}.{kind}{name})]");
            string signature = $"{Arguments(own, names)}({string.Join(", ", parameters)}){Constraints(own, names)}";
            code.Line($"public static extern {result} Call{signature};");
        }

        code.Line();
        return $"{className}{Arguments(method.DeclaringType!.GetGenericArguments(), names)}.Call"
            + (method.IsGenericMethod ? Arguments(method.GetGenericArguments(), names) : "");
    }

    public static string Arguments(Type[] types, TypeNames names) =>
        types.Length == 0 ? "" : $"<{string.Join(", ", types.Select(names.Of))}>";

    public static string Modifier(ParameterInfo parameter) =>
        !parameter.ParameterType.IsByRef ? ""
        : parameter.IsOut && !parameter.IsIn ? "out "
        : parameter.CustomAttributes.Any(a => a.AttributeType.Name is "IsReadOnlyAttribute" or "RequiresLocationAttribute") ? "in "
        : "ref ";

    public static Type ValueType(ParameterInfo parameter) =>
        parameter.ParameterType.IsByRef ? parameter.ParameterType.GetElementType()! : parameter.ParameterType;

    private static string Constraints(Type[] parameters, TypeNames names) =>
        string.Concat(
            parameters.Select(parameter =>
            {
                GenericParameterAttributes flags = parameter.GenericParameterAttributes;
                bool isStruct = flags.HasFlag(GenericParameterAttributes.NotNullableValueTypeConstraint);
                List<string> parts =
                    isStruct ? ["struct"]
                    : flags.HasFlag(GenericParameterAttributes.ReferenceTypeConstraint) ? ["class"]
                    : [];
                parts.AddRange(
                    parameter
                        .GetGenericParameterConstraints()
                        .Where(c => c != typeof(ValueType))
                        .OrderBy(c => c.IsInterface)
                        .Select(names.Of)
                );
                if (!isStruct && flags.HasFlag(GenericParameterAttributes.DefaultConstructorConstraint))
                {
                    parts.Add("new()");
                }

                return parts.Count == 0 ? "" : $" where {names.Of(parameter)} : {string.Join(", ", parts)}";
            })
        );
}
