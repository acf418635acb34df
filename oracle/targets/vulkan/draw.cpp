// The render pass, the graphics pipeline and the commands of a draw.
#include <algorithm>

#include "interpreter/graphics/formats.h"
#include "oracle/targets/vulkan/session.h"

namespace lockstep::vulkan {
namespace {

using graphics::Usage;

VkStencilOpState stencil_state(const graphics::Stencil& stencil) {
  return {static_cast<VkStencilOp>(stencil.fail),
          static_cast<VkStencilOp>(stencil.pass),
          static_cast<VkStencilOp>(stencil.depth_fail),
          static_cast<VkCompareOp>(stencil.compare),
          stencil.compare_mask,
          stencil.write_mask,
          stencil.reference};
}

VkPipelineColorBlendAttachmentState blend_state(const graphics::Blend& blend) {
  const auto factor = [](graphics::BlendFactor ours) { return static_cast<VkBlendFactor>(ours); };
  return {blend.is_on,
          factor(blend.color.source),
          factor(blend.color.destination),
          static_cast<VkBlendOp>(blend.color.op),
          factor(blend.alpha.source),
          factor(blend.alpha.destination),
          static_cast<VkBlendOp>(blend.alpha.op),
          0xF};
}

}  // namespace

uint32_t Session::make_render_pass(const graphics::DrawState& state) {
  constexpr VkAttachmentReference unused{VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL};
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkImageView> views;
  std::vector<VkAttachmentReference> colors, inputs;
  VkAttachmentReference depth = unused;
  const auto attach = [&](const Binding& binding, VkAttachmentReference& reference) {
    reference.attachment = count_of(attachments);
    attachments.push_back({0, static_cast<VkFormat>(binding.view.format), VK_SAMPLE_COUNT_1_BIT,
                           VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_LOAD_OP_LOAD,
                           VK_ATTACHMENT_STORE_OP_STORE, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_GENERAL});
    views.push_back(make_view(binding));
  };
  const auto slot = [&](std::vector<VkAttachmentReference>& references, uint32_t index) -> VkAttachmentReference& {
    references.resize(std::max(count_of(references), index + 1), unused);
    return references[index];
  };
  for (const Binding& binding : job_.bindings) {
    if (binding.view.usage == Usage::color) attach(binding, slot(colors, binding.resource.element));
    if (binding.view.usage == Usage::depth_stencil) attach(binding, depth);
    for (const InputAttachment& input : job_.input_attachments) {
      if (input.resource == binding.resource) attach(binding, slot(inputs, input.index));
    }
  }
  const VkSubpassDescription subpass{.inputAttachmentCount = count_of(inputs),
                                     .pInputAttachments = inputs.data(),
                                     .colorAttachmentCount = count_of(colors),
                                     .pColorAttachments = colors.data(),
                                     .pDepthStencilAttachment = &depth};
  const VkRenderPassCreateInfo pass{
      VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, count_of(attachments), attachments.data(), 1, &subpass};
  render_pass_ = make("vkCreateRenderPass", vk_.CreateRenderPass, vk_.DestroyRenderPass, pass);
  const VkFramebufferCreateInfo frame{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                      nullptr,
                                      0,
                                      render_pass_,
                                      count_of(views),
                                      views.data(),
                                      state.width,
                                      state.height,
                                      1};
  framebuffer_ = make("vkCreateFramebuffer", vk_.CreateFramebuffer, vk_.DestroyFramebuffer, frame);
  return count_of(colors);
}

VkPipeline Session::make_graphics_pipeline(const graphics::DrawState& state) {
  if (!device_.can_draw) unsupported("the device has no graphics queue");
  const std::vector<VkPipelineColorBlendAttachmentState> blends(make_render_pass(state), blend_state(state.blend));
  std::vector<VkVertexInputBindingDescription> streams;
  std::vector<VkVertexInputAttributeDescription> attributes;
  for (const Binding& binding : job_.bindings) {
    if (binding.view.usage != Usage::vertices) continue;
    attributes.push_back({binding.resource.element, count_of(streams), static_cast<VkFormat>(binding.view.format), 0});
    streams.push_back(
        {count_of(streams), binding.view.stride, static_cast<VkVertexInputRate>(binding.view.per_instance)});
  }
  const std::array stages{make_stage(VK_SHADER_STAGE_VERTEX_BIT), make_stage(VK_SHADER_STAGE_FRAGMENT_BIT)};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                   nullptr,
                                                   0,
                                                   count_of(streams),
                                                   streams.data(),
                                                   count_of(attributes),
                                                   attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, static_cast<VkPrimitiveTopology>(state.topology)};
  const graphics::Viewport& given = state.viewport;
  const bool is_whole = given.width == 0;
  const VkViewport viewport{given.x,
                            given.y,
                            is_whole ? static_cast<float>(state.width) : given.width,
                            is_whole ? static_cast<float>(state.height) : given.height,
                            given.min_depth,
                            given.max_depth};
  const VkRect2D scissor{{}, {state.width, state.height}};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .depthClampEnable = state.depth.clamps,
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo tests{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                    nullptr,
                                                    0,
                                                    state.depth.tests,
                                                    state.depth.writes,
                                                    static_cast<VkCompareOp>(state.depth.compare),
                                                    VK_FALSE,
                                                    state.stencil[0].tests,
                                                    stencil_state(state.stencil[0]),
                                                    stencil_state(state.stencil[1])};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = count_of(blends),
                                                  .pAttachments = blends.data()};
  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          nullptr,
                                          0,
                                          2,
                                          stages.data(),
                                          &input,
                                          &assembly,
                                          nullptr,
                                          &view,
                                          &raster,
                                          &samples,
                                          &tests,
                                          &blend,
                                          nullptr,
                                          layout_,
                                          render_pass_};
  VkPipeline pipeline = VK_NULL_HANDLE;
  require_success("vkCreateGraphicsPipelines",
                  vk_.CreateGraphicsPipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  clean_up_.emplace_back([this, pipeline] { vk_.DestroyPipeline(device_.handle, pipeline, nullptr); });
  return pipeline;
}

void Session::draw(VkCommandBuffer commands, const graphics::DrawState& state) const {
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, render_pass_, framebuffer_, {{}, {state.width, state.height}}};
  vk_.CmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  uint32_t stream = 0;
  for (const Binding& binding : job_.bindings) {
    const VkDeviceSize offset = binding.offset;
    if (binding.view.usage == Usage::vertices)
      vk_.CmdBindVertexBuffers(commands, stream++, 1, &buffers_[binding.buffer].handle, &offset);
    if (binding.view.usage != Usage::indices) continue;
    const uint32_t bytes = graphics::format_of(binding.view.format).bytes;
    if (bytes != 2 && bytes != 4) unsupported("indices of 8 bits, on a device");
    vk_.CmdBindIndexBuffer(commands, buffers_[binding.buffer].handle, offset,
                           bytes == 2 ? VK_INDEX_TYPE_UINT16 : VK_INDEX_TYPE_UINT32);
  }
  if (state.is_indexed) {
    vk_.CmdDrawIndexed(commands, state.count, state.instances, state.first, 0, state.first_instance);
  } else {
    vk_.CmdDraw(commands, state.count, state.instances, state.first, state.first_instance);
  }
  vk_.CmdEndRenderPass(commands);
}

}  // namespace lockstep::vulkan
